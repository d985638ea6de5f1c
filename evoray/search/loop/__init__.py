"""The one loop, in its two orders: which points are evaluated, and when searchers hear of them."""
