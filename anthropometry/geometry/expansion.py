"""The multi-label graph cut: alpha-expansion (Boykov, Veksler and Zabih 2001)."""

import maxflow
import numpy as np

from anthropometry.core.arrays import Array


def compute_potts_energy(labels: Array, costs: Array, pairs: Array, weights: Array) -> float:
    """Return E(f) = Σ D_p(f_p) + Σ w_pq [f_p ≠ f_q]: equation 1 of Nguyen and Nguyen (2016).

    `costs` is D, (nodes, labels); `pairs` holds the neighbours p and q, (2, edges).
    """
    data = costs[np.arange(len(labels)), labels].sum()
    return float(data + weights[labels[pairs[0]] != labels[pairs[1]]].sum())


def run_alpha_expansion(
    costs: Array, pairs: Array, weights: Array, max_iterations: int = 5
) -> Array:
    """Approximately minimise the Potts energy by one expansion move per label and iteration."""
    labels = costs.argmin(axis=1)
    for _ in range(max_iterations):
        previous = labels
        for alpha in range(costs.shape[1]):
            labels = expand_label(alpha, labels, costs, pairs, weights)
        if (labels == previous).all():
            break
    return labels


def expand_label(alpha: int, labels: Array, costs: Array, pairs: Array, weights: Array) -> Array:
    """Find the best move in which each node keeps its label or takes `alpha`, by a minimum cut."""
    node_count = len(labels)
    nodes = np.arange(node_count)
    p, q = pairs
    # A pair's cost when neither node switches to `alpha`, when only p does, and when only q does.
    neither = weights * (labels[p] != labels[q])
    only_p = weights * (labels[q] != alpha)
    only_q = weights * (labels[p] != alpha)
    # These decompose into a unary term per node and one edge, which is cut if only q switches.
    switch_costs = (
        costs[:, alpha]
        + np.bincount(p, only_p - neither, node_count)
        - np.bincount(q, only_p, node_count)
    )
    graph = maxflow.Graph[float](node_count, len(p))
    graph.add_nodes(node_count)
    graph.add_edges(p, q, only_p + only_q - neither, np.zeros(len(p)))
    graph.add_grid_tedges(nodes, switch_costs, costs[nodes, labels])
    graph.maxflow()
    return np.where(graph.get_grid_segments(nodes), alpha, labels)
