package kernel

// Every arm64 processor has NEON.
func vectorSets() []set { return []set{neon} }
