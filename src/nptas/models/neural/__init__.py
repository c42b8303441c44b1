"""GRU4Rec, STAMP and SR-GNN. Only `models` and `params` load without PyTorch."""
