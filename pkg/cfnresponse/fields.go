package cfnresponse

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
)

// field is a property that a struct accepts.
type field struct {
	name  string
	index []int
}

func fieldsOf(structType reflect.Type) []field {
	var fields []field
	for _, f := range reflect.VisibleFields(structType) {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if f.IsExported() && name != "-" && (!f.Anonymous || name != "") {
			fields = append(fields, field{name: cmp.Or(name, f.Name), index: f.Index})
		}
	}
	return fields
}

func findField(fields []field, key string) (field, bool) {
	for _, f := range fields {
		if strings.EqualFold(f.name, key) {
			return f, true
		}
	}
	return field{}, false
}

// in returns the field's place in a struct, allocating embedded pointers on the
// way. Go doesn't allow that for one whose type is unexported.
func (f field) in(value reflect.Value) (reflect.Value, bool) {
	for _, i := range f.index {
		if value.Kind() == reflect.Pointer && value.IsNil() {
			if !value.CanSet() {
				return reflect.Value{}, false
			}
			value.Set(reflect.New(value.Type().Elem()))
		}
		value = reflect.Indirect(value).Field(i)
	}
	return value, true
}

// describeUnknownKey is for a key that matches no field. People add top-level keys
// to force an update, so those are tolerated unless they look like a typing mistake.
func describeUnknownKey(key string, fields []field, topLevel bool) (problem string, tolerated bool) {
	if topLevel && key == "ServiceToken" {
		return "", true // every request has it, and a request that waits is decoded many times
	}
	if topLevel {
		fields = append(slices.Clip(fields), field{name: "ServiceToken"}, field{name: "ServiceTimeout"})
	}
	if len(fields) == 0 {
		return "is not a known property", false
	}
	distance := func(f field) int { return editDistance(strings.ToLower(key), strings.ToLower(f.name)) }
	nearest := slices.MinFunc(fields, func(a, b field) int { return cmp.Compare(distance(a), distance(b)) })
	mostTypos := 1
	if len(nearest.name) > 7 {
		mostTypos = 2
	}
	typos := distance(nearest)
	looksMistyped := typos > 0 && typos <= mostTypos
	return "is not a known property; did you mean " + nearest.name + "?", topLevel && !looksMistyped
}

// editDistance counts insertions, deletions, substitutions and swaps of
// neighbours. It is written out to spare importers a dependency.
func editDistance(a, b string) int {
	twoBack, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := 1; i <= len(a); i++ {
		row[0] = i
		for j := 1; j <= len(b); j++ {
			substitution := previous[j-1]
			if a[i-1] != b[j-1] {
				substitution++
			}
			row[j] = min(previous[j]+1, row[j-1]+1, substitution)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], twoBack[j-2]+1)
			}
		}
		twoBack, previous, row = previous, row, twoBack
	}
	return previous[len(b)]
}
