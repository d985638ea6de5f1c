def loss(point):
    return abs(point["x"] - 0.3)
