package versionpublisher

import (
	"regexp"
	"strings"
)

// The handlers carry no YAML parser, so these patterns read a template as text, in either format.
// They err towards finding a number: a port that is taken for a version only keeps one version more.
const (
	numberPattern = `(\d{1,9})(?:[^\w.-]|$)`
	// afterKey is what lies between a key and its value, also in JSON that is inside a string.
	afterKey = `\\?["']?\s*:\s*\\?["']?`
)

var (
	// qualifierPatterns match a number where a version's would stand.
	qualifierPatterns = []*regexp.Regexp{
		regexp.MustCompile(`[\w}]:` + numberPattern),                                     // function:app:1, ${Fn.Arn}:1
		regexp.MustCompile(`Arn\W+` + numberPattern),                                     // [!GetAtt Fn.Arn, 1]
		regexp.MustCompile(`[,\[\s]["']?:(?:["'][\s,-]+["']?)?` + numberPattern),         // [!Ref Fn, ":1"], [!Ref Fn, ":", 1]
		regexp.MustCompile(`["']:["'][\s,-]+[\[-][\s{]*\W?Ref\W+\w+\W+` + numberPattern), // !Join [":", [!Ref Fn, 1]]
		regexp.MustCompile(`(?i)(?:version|qualifier|value)` + afterKey + numberPattern), // FunctionVersion: 1
	}
	// computedQualifier matches a function, or a variable of Fn::Sub, in such a place.
	computedQualifier = regexp.MustCompile(`\.Arn\}:\$\{\w+\}|(?:[."']Arn|FunctionVersion|Qualifier)\W+(?:Fn::)?(?:FindInMap|If|Select|Sub)\b`)
	anyNumber         = regexp.MustCompile(`\b` + numberPattern)
	parameterUse      = regexp.MustCompile(`\$\{(\w+)\}|!Ref\s+["']?(\w+)["']?|(?:\{\s*)?["']?\bRef["']?\s*:\s*["']?(\w+)["']?`)
)

// versionSet is a set of version numbers.
type versionSet map[int]bool

// addNamedInTemplate adds the versions that a template's text may name, given its parameters' values.
func (s versionSet) addNamedInTemplate(text string, parameters map[string]string) {
	text = parameterUse.ReplaceAllStringFunc(text, func(use string) string {
		name := strings.Join(parameterUse.FindStringSubmatch(use)[1:], "")
		if value, known := parameters[name]; known {
			return value
		}
		return use
	})
	s.addMatches(text, qualifierPatterns...)
	if computedQualifier.MatchString(text) {
		// The number can be anywhere, as in a mapping.
		s.addMatches(text, anyNumber)
	}
}

// addNamedInValue adds the versions that an output's value, or a resource's resolved properties, may name.
func (s versionSet) addNamedInValue(text, functionName string) {
	s[versionNumber(text)] = true
	if strings.Contains(text, functionName) {
		s.addMatches(text, qualifierPatterns...)
	}
}

func (s versionSet) addMatches(text string, patterns ...*regexp.Regexp) {
	for _, pattern := range patterns {
		for _, match := range pattern.FindAllStringSubmatch(text, -1) {
			s[versionNumber(match[1])] = true
		}
	}
}
