package kernel

import "golang.org/x/sys/cpu"

func vectorSets() []set {
	var found []set
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL {
		found = append(found, avx512)
	}
	return append(found, avx2)
}

const termCopies = 1
