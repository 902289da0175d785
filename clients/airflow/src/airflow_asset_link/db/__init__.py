"""Calls the routines, and installs them."""
