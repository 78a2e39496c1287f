package data

import "github.com/baum-pipelines/baum/plugins/memory"

// Allocate has moved to package memory.
func Allocate[T bool | uint16 | int32 | int64 | float64](count int) []T {
	return memory.Allocate[T](count)
}
