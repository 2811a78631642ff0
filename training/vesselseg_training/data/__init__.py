"""Finding labelled cases, checking them and splitting them. Only `cache` imports torch."""
