"""Classic networks with their ground truth, by name and offline."""

from coterie.datasets.classics import (
    available_ground_truths,
    available_networks,
    fetch_ground_truth_data,
    fetch_network_data,
    fetch_network_ground_truth,
)

__all__ = [
    "available_ground_truths",
    "available_networks",
    "fetch_ground_truth_data",
    "fetch_network_data",
    "fetch_network_ground_truth",
]
