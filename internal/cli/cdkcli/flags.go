package cdkcli

import (
	"cmp"
	"slices"
	"strings"
)

// valueFlags take the next word as their value. Taken for a switch, one would make a stack's name of that word.
// They are the global flags and those of the commands whose stacks matter; a conformance test holds them against the CLI.
var valueFlags = strings.Fields(normalized(`
	app a build context c plugin p profile region proxy ca-bundle-path role-arn r output o unstable telemetry-file
	build-exclude E require-approval notification-arns rollback-trigger-alarm-arns monitoring-time-minutes tags t
	change-set-name method m parameters outputs-file O toolkit-stack-name progress concurrency asset-build-concurrency
	hotswap-ecs-minimum-healthy-percent hotswap-ecs-maximum-healthy-percent hotswap-ecs-stabilization-timeout-seconds
	context-lines template fail-on record-resource-mapping resource-mapping resource-mapping-inline
	additional-stack-name override-file`))

// normalized makes --hotswap-fallback and --hotswapFallback one flag. The case of a single letter counts.
func normalized(names string) string {
	words := strings.Fields(names)
	for i, word := range words {
		if len(word) > 1 {
			words[i] = strings.ToLower(strings.ReplaceAll(word, "-", ""))
		}
	}
	return strings.Join(words, " ")
}

// splitFlags parses as yargs does. A switch has the value "true" or "false".
func splitFlags(words []string) (arguments []string, flags map[string][]string) {
	flags = map[string][]string{}
	add := func(name, value string) {
		name = cmp.Or(map[string]string{"e": "exclusively"}[name], name)
		flags[name] = append(flags[name], value)
	}
	for i := 0; i < len(words) && words[i] != "--"; i++ {
		flag, value, hasValue := strings.Cut(words[i], "=")
		name, long := strings.CutPrefix(flag, "--")
		if !strings.HasPrefix(flag, "-") || flag == "-" {
			arguments = append(arguments, words[i])
			continue
		}
		if !long {
			// In -fe, each letter is a flag, and only the last can take a value.
			for _, letter := range flag[1 : len(flag)-1] {
				add(string(letter), "true")
			}
			name = flag[len(flag)-1:]
		}
		name, negated := strings.CutPrefix(name, "no-")
		name = normalized(name)
		switch {
		case negated:
			value = "false"
		case hasValue:
		case i+1 < len(words) && takes(name, words[i+1]):
			i++
			value = words[i]
		default:
			value = "true"
		}
		add(name, value)
	}
	return arguments, flags
}

func takes(flag, next string) bool {
	return next == "true" || next == "false" || slices.Contains(valueFlags, flag) && !strings.HasPrefix(next, "-")
}
