"""What could make an accuracy unreal: clinical columns, related samples and batches."""
