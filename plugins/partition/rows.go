package partition

// Count lists the numbers from 0 to count−1.
func Count(count int) []int {
	all := make([]int, count)
	for i := range all {
		all[i] = i
	}
	return all
}

// Thin picks at most some items, evenly. It returns the list itself if that has no more.
func Thin[T any](items []T, most int) []T {
	if len(items) <= most {
		return items
	}
	some := make([]T, most)
	for i := range some {
		some[i] = items[i*len(items)/most]
	}
	return some
}
