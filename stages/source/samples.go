package source

import (
	"encoding/binary"
	"math"
)

// decoders turn the bytes of samples into numbers, by coding and by bytes a sample.
var decoders = map[[2]int]func(dst []float64, src []byte){
	{integerCoding, 1}: bySample(1, func(b []byte) float64 { return (float64(b[0]) - 128) / (1 << 7) }),
	{integerCoding, 2}: decode16,
	{integerCoding, 3}: bySample(3, func(b []byte) float64 { return float64(int32(b[0])<<8|int32(b[1])<<16|int32(b[2])<<24) / (1 << 31) }),
	{integerCoding, 4}: bySample(4, func(b []byte) float64 { return float64(int32(binary.LittleEndian.Uint32(b))) / (1 << 31) }),
	{floatCoding, 4}:   bySample(4, func(b []byte) float64 { return float64(math.Float32frombits(binary.LittleEndian.Uint32(b))) }),
	{floatCoding, 8}:   bySample(8, func(b []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(b)) }),
	{aLawCoding, 1}:    bySample(1, aLaw),
	{muLawCoding, 1}:   bySample(1, muLaw),
}

func bySample(width int, sample func([]byte) float64) func([]float64, []byte) {
	return func(dst []float64, src []byte) {
		for i := range dst {
			dst[i] = sample(src[i*width:])
		}
	}
}

// decode16 has a loop of its own, since most sound is coded so.
func decode16(dst []float64, src []byte) {
	for i := range dst {
		dst[i] = float64(int16(binary.LittleEndian.Uint16(src[2*i:]))) / (1 << 15)
	}
}

// G.711 codes a sample as a sign, three bits of exponent and four of mantissa, and inverts some of those bits.

func aLaw(b []byte) float64 {
	code := b[0] ^ 0x55
	size := int(code&15)<<4 + 8
	if exponent := code >> 4 & 7; exponent > 0 {
		size = (size + 256) << (exponent - 1)
	}
	return float64(size*(2*int(code>>7)-1)) / (1 << 15)
}

func muLaw(b []byte) float64 {
	const bias = 132
	code := ^b[0]
	size := (int(code&15)<<3+bias)<<(code>>4&7) - bias
	return float64(size*(1-2*int(code>>7))) / (1 << 15)
}
