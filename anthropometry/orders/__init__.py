"""Garment orders aggregated from size assignments."""

lazy from anthropometry.orders.order import ORDER_COLUMNS, Order, compute_order_totals
lazy from anthropometry.orders.table import size_table

__all__ = ["ORDER_COLUMNS", "Order", "compute_order_totals", "size_table"]
