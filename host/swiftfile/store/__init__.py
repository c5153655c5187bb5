"""What SwiftFile keeps on disk."""
