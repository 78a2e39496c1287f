package main

import (
	"fmt"
	"io"
	"log"
	"slices"

	"github.com/mmcloughlin/avo/reg"
)

// This file does for arm64 what avo does for amd64: it gives a function's registers their numbers, and writes it.

// An instruction is a format with a %d for each of its registers.
type instruction struct {
	format    string
	registers []reg.Register
	// opcode, if not 0, is the encoding without the registers, for what Go's assembler may not know. The format is
	// then in Arm's syntax, and the registers are in its order.
	opcode uint32
	// copies says that the instruction only sets its first register to its second.
	copies bool
	unused bool
}

// A listing is the code of one function.
type listing struct {
	code  []instruction
	loops [][2]int // first and last instructions, inner loops first
}

// A life runs from the first instruction that needs a register to the last.
type life struct{ first, last int }

// lives relies on the descriptions' structure: what a loop carries from turn to turn is set before it.
func (l *listing) lives() map[reg.ID]*life {
	lives := map[reg.ID]*life{}
	for i, in := range l.code {
		for _, r := range in.registers {
			if lives[r.ID()] == nil {
				lives[r.ID()] = &life{first: i}
			}
			lives[r.ID()].last = i
		}
	}
	for _, loop := range l.loops {
		for _, life := range lives {
			if life.first < loop[0] && life.last >= loop[0] {
				life.last = max(life.last, loop[1])
			}
		}
	}
	return lives
}

// The system owns R18 on Apple's processors and on Windows, and Go those from R27 on.
const (
	platformRegister = 18
	integerRegisters = 27
	vectorRegisters  = 32
)

// allocate gives each register the lowest free number. A copy takes over the number of a source that dies in it.
func (l *listing) allocate(function string) map[reg.ID]int {
	lives, numbers := l.lives(), map[reg.ID]int{}
	freeFrom := map[reg.Kind][]int{reg.KindGP: make([]int, integerRegisters), reg.KindVector: make([]int, vectorRegisters)}
	freeFrom[reg.KindGP][platformRegister] = len(l.code)
	for i, in := range l.code {
		for _, r := range in.registers {
			if _, known := numbers[r.ID()]; known {
				continue
			}
			number := slices.IndexFunc(freeFrom[r.Kind()], func(from int) bool { return from <= i })
			if in.copies && lives[in.registers[1].ID()].last == i {
				number = numbers[in.registers[1].ID()]
			}
			if number < 0 {
				log.Fatalf("%s needs more registers than arm64 has", function)
			}
			numbers[r.ID()] = number
			freeFrom[r.Kind()][number] = lives[r.ID()].last + 1
		}
	}
	return numbers
}

// registerFields are the places of Rd, Rn and Rm in an encoding.
var registerFields = [...]int{0, 5, 16}

func (l *listing) write(out io.Writer, function string) {
	numbers := l.allocate(function)
	for _, in := range l.code {
		var operands []any
		word := in.opcode
		for i, r := range in.registers {
			operands = append(operands, numbers[r.ID()])
			word |= uint32(numbers[r.ID()]) << registerFields[i]
		}
		text := fmt.Sprintf(in.format, operands...)
		switch {
		case in.unused, in.copies && operands[0] == operands[1]:
		case in.opcode != 0:
			fmt.Fprintf(out, "\tWORD $0x%08x // %s\n", word, text)
		case text[len(text)-1] == ':':
			fmt.Fprintf(out, "\n%s\n", text)
		default:
			fmt.Fprintf(out, "\t%s\n", text)
		}
	}
}
