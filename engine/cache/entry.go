package cache

// An Entry is what a stage left.
type Entry struct {
	Address  string // for people; it is no part of the key
	Digest   string
	Results  []byte
	Warnings []string
	Written  string // the digest of the file that the stage wrote
}
