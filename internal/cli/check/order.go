package check

import (
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
)

// edge says that one stack must be deployed before another.
type edge struct {
	first, then *model.Stack
	// releases means that the first lets go of a name. That overrides the app's own dependency the other way.
	releases bool
}

func release(first, then *model.Stack) edge { return edge{first, then, true} }

// schedule collects what the order of deploys must respect.
type schedule struct {
	edges []edge
	has   map[edge]bool
	// awaited has the first stack of each edge.
	awaited map[*model.Stack]bool
	// ancestors remembers, for each stack, all that an ordinary deploy finishes before it.
	ancestors map[*model.Stack]map[*model.Stack]bool
	skipped   map[*model.Stack]bool
	// reordered means that the ordinary order won't do.
	reordered bool
	// certain means that a problem has been found, and tentative that a stack goes first for a hold that is unsure.
	certain, tentative bool
}

func newSchedule(skipped map[*model.Stack]bool) *schedule {
	return &schedule{has: map[edge]bool{}, awaited: map[*model.Stack]bool{}, ancestors: map[*model.Stack]map[*model.Stack]bool{}, skipped: skipped}
}

func (s *schedule) require(e edge) {
	if !s.has[e] {
		s.edges = append(s.edges, e)
		s.has[e], s.awaited[e.first] = true, true
	}
}

// change adds the edges of a finding, which the ordinary order doesn't respect.
func (s *schedule) change(edges []edge, certain bool) {
	s.certain = s.certain || certain
	for _, e := range edges {
		s.require(e)
		s.reordered, s.tentative = true, s.tentative || e.releases && !certain
	}
}

// meets reports whether the ordinary order respects an edge. If so, any other order will have to as well.
func (s *schedule) meets(e edge) bool {
	met := s.precedes(e.first, e.then)
	if met {
		s.require(e)
	}
	return met
}

// precedes reports whether an ordinary deploy is sure to finish first before it starts on then.
func (s *schedule) precedes(first, then *model.Stack) bool {
	if s.ancestors[then] == nil {
		seen := map[*model.Stack]bool{}
		for queue := slices.Clone(then.Needs); len(queue) > 0; queue = queue[1:] {
			if need := queue[0]; !seen[need] && !s.skipped[need] {
				seen[need] = true
				queue = append(queue, need.Needs...)
			}
		}
		s.ancestors[then] = seen
	}
	// Bare templates that read from each other have no ordinary order.
	return s.ancestors[then][first] && !s.ancestors[then][then]
}

// order sorts the stacks by the edges, and by the app's own dependencies where those allow,
// one stage after another. It also returns the stacks that wait for each other, if any do.
func (s *schedule) order(all []*model.Stack) (sorted, deadlocked []*model.Stack) {
	g := s.newSorter(all)
	stages := stagesOf(all)
	// A stage that waits for a later one is taken up again in the next round.
	for {
		var round []*model.Stack
		for _, stage := range stages {
			if !g.waitsForAnotherStage(stage) {
				round = append(round, g.sort(stage)...)
			}
		}
		if len(round) == 0 {
			// Stages that wait for each other can only be deployed interleaved.
			round = g.sort(all)
		}
		if len(round) == 0 {
			break
		}
		sorted = append(sorted, round...)
	}
	for _, stack := range all {
		if !g.done[stack] && s.awaited[stack] {
			deadlocked = append(deadlocked, stack)
		}
	}
	return sorted, deadlocked
}

// stagesOf groups stacks by the manifest that declares them.
func stagesOf(all []*model.Stack) (stages [][]*model.Stack) {
	position := map[*assembly.File]int{}
	for _, s := range all {
		i, known := position[s.Source.Manifest]
		if !known {
			i = len(stages)
			stages = append(stages, nil)
			position[s.Source.Manifest] = i
		}
		stages[i] = append(stages[i], s)
	}
	return stages
}

// sorter is the state of a topological sort.
type sorter struct {
	// must has the stacks that each one waits for by the schedule's edges.
	must map[*model.Stack][]*model.Stack
	// should has those that it waits for by the app's own dependencies, which can give way.
	should map[*model.Stack][]*model.Stack
	// followers has the stacks that wait for each one, in either way.
	followers     map[*model.Stack][]*model.Stack
	awaited, done map[*model.Stack]bool
}

func (s *schedule) newSorter(all []*model.Stack) *sorter {
	type lists = map[*model.Stack][]*model.Stack
	g := &sorter{must: lists{}, should: lists{}, followers: lists{}, awaited: s.awaited, done: map[*model.Stack]bool{}}
	for _, e := range s.edges {
		g.must[e.then] = append(g.must[e.then], e.first)
		g.followers[e.first] = append(g.followers[e.first], e.then)
	}
	for _, st := range all {
		for _, need := range st.Needs {
			if !s.has[release(st, need)] {
				g.should[st] = append(g.should[st], need)
				g.followers[need] = append(g.followers[need], st)
			}
		}
	}
	return g
}

func (g *sorter) allDone(all []*model.Stack) bool {
	return !slices.ContainsFunc(all, func(s *model.Stack) bool { return !g.done[s] })
}

func (g *sorter) waitsForAnotherStage(stage []*model.Stack) bool {
	return slices.ContainsFunc(stage, func(s *model.Stack) bool {
		return slices.ContainsFunc(g.must[s], func(first *model.Stack) bool {
			return !g.done[first] && first.Source.Manifest != s.Source.Manifest
		})
	})
}

// sort places as many of a group of stacks as it can.
func (g *sorter) sort(group []*model.Stack) (sorted []*model.Stack) {
	inGroup := map[*model.Stack]bool{}
	for _, s := range group {
		inGroup[s] = true
	}
	isReady := func(s *model.Stack) bool {
		return inGroup[s] && !g.done[s] && g.allDone(g.must[s]) && g.allDone(g.should[s])
	}
	// A stack that isn't ready leaves the queue, and joins it again when one that it waits for is placed.
	queue := slices.Clone(group)
	for {
		var next *model.Stack
		if i := slices.IndexFunc(queue, isReady); i >= 0 {
			next = queue[i]
			queue = queue[i+1:]
		} else {
			next = g.giveWay(group)
			queue = nil
		}
		if next == nil {
			return sorted
		}
		sorted = append(sorted, next)
		g.done[next] = true
		queue = append(queue, g.followers[next]...)
	}
}

// giveWay returns a stack to deploy ahead of the app's own dependencies, preferably one that others must wait for.
func (g *sorter) giveWay(group []*model.Stack) (chosen *model.Stack) {
	for _, s := range group {
		if !g.done[s] && g.allDone(g.must[s]) && (chosen == nil || g.awaited[s] && !g.awaited[chosen]) {
			chosen = s
		}
	}
	return chosen
}
