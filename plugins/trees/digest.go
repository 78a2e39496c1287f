package trees

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"math"
	"reflect"
	"runtime"
	"unsafe"

	"github.com/fxamacker/cbor/v2"
	"github.com/zeebo/xxh3"

	"github.com/baum-pipelines/baum/plugins/parallel"
)

var (
	encoding, _ = cbor.EncOptions{Sort: cbor.SortCoreDeterministic}.EncMode()
	decoding, _ = cbor.DecOptions{
		DefaultMapType: reflect.TypeFor[map[string]any](), UTF8: cbor.UTF8DecodeInvalid,
		MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32, MaxNestedLevels: 1024,
	}.DecMode()
)

// Encode writes a value as CBOR, exactly and in one order.
func Encode(value any) ([]byte, error) { return encoding.Marshal(value) }

// Decode reads what [Encode] wrote. Pass the trees in it through [Of], which gives lists their one form.
func Decode(encoded []byte, dst any) error { return decoding.Unmarshal(encoded, dst) }

// Digest hashes trees, or any other values that CBOR holds. A product in a tree counts as its own digest.
func Digest(values ...any) string {
	encoded, err := Encode(Rewrite(values, func(node any) any {
		switch v := node.(type) {
		case *Reference:
			return v.Digest
		case Product:
			return v.Digest()
		case Rule:
			return Digest(v.Key())
		}
		return node
	}))
	if err != nil {
		panic(err)
	}
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:16])
}

// DigestOf hashes an array of any size at the speed of memory.
func DigestOf[T byte | int32 | int64 | uint64 | float64](values []T) string {
	const block = 1 << 24
	contents := Bytes(values)
	if len(contents) > block {
		digests := make([]string, (len(contents)+block-1)/block)
		_ = parallel.Ranges(context.Background(), len(contents), block, func(first, end int) error { // Hashing cannot fail.
			digests[first/block] = DigestOf(contents[first:end])
			runtime.Gosched() // At this speed mapped pages pile up, unless what sheds them gets its turn.
			return nil
		})
		return Digest(digests)
	}
	sum := xxh3.Hash128(contents).Bytes()
	return hex.EncodeToString(sum[:])
}

// Bytes views an array of numbers as its memory.
func Bytes[T any](values []T) []byte {
	var one T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(one)))
}
