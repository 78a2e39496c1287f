package contract

// A product may implement these.
type (
	// A Lazy product reads more of its stage's files when a later stage asks for it.
	Lazy interface {
		// Watch is given a check to make after each such reading, before anything uses what was read.
		Watch(unchanged func() error)
	}
	// A Disposable product is dropped when a sweep has many of its kind, and made again for each stage that needs it.
	Disposable interface {
		// Arrays lists the memory that it keeps.
		Arrays() [][]byte
	}
)
