"""The graph cut: the foreground and background labelling L that minimises the energy

    E(L) = sum over pixels p of D_p(L_p) + sum over neighbours p, q with L_p != L_q of V_pq

(Boykov and Jolly 2001). D is the data term and V the smoothness term.
"""

import maxflow
import numpy as np

from anthropometry.core.arrays import Array, Image, Mask

HARD_CONSTRAINT_LOGIT = 1000.0  # exceeds every smoothness term, so it fixes a pixel's label


def graph_cut(
    image: Image, log_odds: Array, smoothness: float = 2.0, edges: Mask | None = None
) -> Mask:
    """Label each pixel as foreground or background by a minimum cut (Boykov and Jolly 2001).

    It minimises Σ D_p(L_p) + smoothness Σ V_pq [L_p ≠ L_q], where D_p = -log P(L_p) and
    V_pq = exp(-|I_p - I_q|² / (2 mean |I_p - I_q|²)) over 4-connected neighbours.

    Parameters
    ----------
    image : (H, W, 3) uint8 array
    log_odds : (H, W) array
        log(P(foreground) / P(background)). Pixels at +-`HARD_CONSTRAINT_LOGIT` keep their label
        and are excluded from the graph, so cutting a narrow band is fast.
    smoothness : float
        The cost, in log-odds, of separating two neighbours of the same colour.
    edges : (H, W) bool array, optional
        Pixels at which that cost is halved.

    Returns
    -------
    (H, W) bool array
        True for foreground.
    """
    unconstrained = np.abs(log_odds) < HARD_CONSTRAINT_LOGIT
    pairs = find_neighbour_pairs(unconstrained)
    costs = smoothness * compute_smoothness_term(image, pairs, edges)
    return solve_minimum_cut(log_odds.ravel(), pairs, costs).reshape(log_odds.shape)


def find_neighbour_pairs(unconstrained: Mask) -> Array:
    """Return flat indices (2, n) of the 4-connected pairs with at least one unconstrained pixel."""
    index = np.arange(unconstrained.size).reshape(unconstrained.shape)
    left = index[:, :-1][unconstrained[:, :-1] | unconstrained[:, 1:]]
    upper = index[:-1][unconstrained[:-1] | unconstrained[1:]]
    return np.hstack([[left, left + 1], [upper, upper + unconstrained.shape[1]]])


def compute_data_term(log_odds: Array) -> tuple[Array, Array]:
    """Return D_p(foreground) and D_p(background): each label's negative log-probability."""
    return np.logaddexp(0, -log_odds), np.logaddexp(0, log_odds)


def compute_smoothness_term(image: Image, pairs: Array, edges: Mask | None = None) -> Array:
    """Return V_pq = exp(-|I_p - I_q|^2 / (2 mean |I_p - I_q|^2)), halved on `edges`.

    The cost of separating two pixels is low where their colours differ.
    """
    first, second = image.reshape(-1, 3).take(pairs, axis=0).astype(np.float32)
    contrast = np.einsum("ij,ij->i", first - second, first - second)
    costs = np.exp(-contrast * len(contrast) / (2 * contrast.sum() + 1))
    if edges is not None:
        costs[edges.ravel()[pairs].any(axis=0)] /= 2
    return costs


def solve_minimum_cut(log_odds: Array, pairs: Array, costs: Array) -> Mask:
    """Minimise E exactly, as the maximum flow from the foreground to the background terminal."""
    labels = log_odds > 0
    in_graph = np.zeros(len(log_odds), bool)
    in_graph[pairs] = True
    pixels = np.flatnonzero(in_graph)
    if len(pixels) == 0:
        return labels
    graph = maxflow.GraphFloat(len(pixels), len(costs))
    nodes = graph.add_nodes(len(pixels))
    node_indices = np.empty(len(log_odds), np.int32)
    node_indices[pixels] = nodes
    graph.add_edges(*node_indices[pairs], costs, costs)
    foreground_costs, background_costs = compute_data_term(log_odds[pixels])
    # Labelling a pixel as background cuts its edge to the foreground terminal.
    graph.add_grid_tedges(nodes, background_costs, foreground_costs)
    graph.maxflow()
    labels[pixels] = ~graph.get_grid_segments(nodes)
    return labels
