// Package model is the page that the author of a density reads. Write a [Single], make a bank of it with [NewBank], and
// [Declare] the block. The density then serves alone, for classes, as a mixture's component and as an HMM's emission.
//
// A bank or a family that is written by hand finds its contract in package estimator, and what its arguments may add in
// package spec. Packages describe and filtering say how it gets figures, residuals, forecasts and streams.
package model

import (
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/spec"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// Declare declares a model block. The tagged fields of A are the block's arguments, and *A has one of these methods:
//
//	NewBank(Shape) (Bank, error)   // for a density of single rows
//	NewModel(Shape) (Model, error) // for a family with an E-step of its own
func Declare[A any](name, help string) *contract.Declaration { return spec.Declare[A](name, help) }

type (
	// A Shape says what to build. It gives the number of features as Width(), and the overall Mean, Variance, Median,
	// Spread and Step of each.
	Shape = estimator.Shape
	// A Bank is several densities over single rows. [NewBank] makes one.
	Bank = estimator.Bank
)

// A bank or a family that is written by hand needs these too.
type (
	// A Worker does a bank's part of the E-step.
	Worker = estimator.Worker
	// A Model has an E-step of its own.
	Model = estimator.Model
	// A Start says how to initialize.
	Start = estimator.Start
	// A Group is the rows that one member starts from.
	Group = estimator.Group
	// An Update is what an M-step may use, and what it reports.
	Update = estimator.Update
	// Space is what is known of the features before EM starts.
	Space = survey.Space
	// Data is a data set as a model sees it.
	Data = tiling.Data
	// A Chunk is the work that one thread or machine takes at a time.
	Chunk = tiling.Chunk
	// A Tile is a few rows, turned so that each is a column.
	Tile = tiling.Tile
)

// A block takes a model as one of these.
type (
	// A Definition is what a model block makes.
	Definition = spec.Definition
	// Trained is a model with its parameters.
	Trained = spec.Trained
	// On is embedded in the arguments of a stage that applies a model to data.
	On = spec.On
)
