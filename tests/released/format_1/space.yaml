x: {type: real, low: 0, high: 1}
