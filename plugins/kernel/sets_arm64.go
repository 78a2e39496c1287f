package kernel

// Every arm64 processor has NEON.
func vectorSets() []set { return []set{neon} }

// termCopies makes each number of [Terms] a whole vector. Spreading one would take a turn from the multiply-adds.
const termCopies = 2
