package data

import "fmt"

// A Feature is one number of a row. For a feature with symbols, that number is the index of one.
type Feature struct {
	Name    string   `baum:"name,required"`
	Symbols []string `baum:"symbols"`
	Open    bool     `baum:"open"`        // The last symbol stands for every other.
	Unit    string   `baum:"unit,sparse"` // of its numbers, if the file says
}

// NumberFeatures makes features of numbers.
func NumberFeatures(names ...string) []Feature {
	features := make([]Feature, len(names))
	for i, name := range names {
		features[i].Name = name
	}
	return features
}

// FeatureNames lists the names of features.
func FeatureNames(features []Feature) []string {
	names := make([]string, len(features))
	for i, f := range features {
		names[i] = f.Name
	}
	return names
}

// Distinct refuses features that share a name.
func Distinct(features []Feature) error {
	seen := map[string]bool{}
	for _, f := range features {
		if seen[f.Name] {
			return fmt.Errorf("there would be two features named %q", f.Name)
		}
		seen[f.Name] = true
	}
	return nil
}
