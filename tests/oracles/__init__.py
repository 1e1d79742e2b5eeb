"""Outside software that judges what hipc emits."""
