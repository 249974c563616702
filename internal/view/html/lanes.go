package html

import (
	"cmp"
	"slices"
)

// A bar is a process on the waterfall. Bars are in tree order: a parent comes before its children.
type bar struct {
	startMS, endMS float64
	parent         int // an index, or -1
}

// A box is the room that a bar takes with all its descendants.
type box struct {
	bar            int
	startMS, endMS float64
	height         int
}

// packLanes gives each bar a lane below its parent's, so that no two overlap. A
// subtree stays together, and reuses the lanes of siblings that have ended:
// the height of the picture follows the parallelism, not the number of processes.
func packLanes(bars []bar) []int {
	lanes := make([]int, len(bars))
	children := make([][]box, len(bars)+1) // by parent, plus one
	arrange := func(parent box) box {
		boxes := children[parent.bar+1]
		slices.SortFunc(boxes, func(a, b box) int { return cmp.Or(cmp.Compare(a.startMS, b.startMS), cmp.Compare(a.bar, b.bar)) })
		var room shelves
		for _, child := range boxes {
			lanes[child.bar] = room.place(child)
			parent.startMS, parent.endMS = min(parent.startMS, child.startMS), max(parent.endMS, child.endMS)
		}
		parent.height = 1 + room.height
		return parent
	}
	for i, b := range slices.Backward(bars) {
		children[b.parent+1] = append(children[b.parent+1], arrange(box{bar: i, startMS: b.startMS, endMS: b.endMS}))
	}
	arrange(box{bar: -1})
	for i, b := range bars {
		if b.parent >= 0 {
			lanes[i] += lanes[b.parent] + 1
		}
	}
	return lanes
}

// maxShelvesSearched keeps the work linear when thousands of siblings live at once.
const maxShelvesSearched = 512

// shelves divides lanes, from the top down, into runs that each become free at one moment.
type shelves struct {
	runs   []shelf
	height int
}

type shelf struct {
	height int
	freeMS float64
}

// place returns the first lane of the highest free room that holds a box. Boxes must come in order of start.
func (s *shelves) place(b box) int {
	first, lane, free := 0, 0, 0
	for i, run := range s.runs[:min(len(s.runs), maxShelvesSearched)] {
		if run.freeMS > b.startMS {
			first, lane, free = i+1, lane+free+run.height, 0
			continue
		}
		if free += run.height; free > b.height {
			s.runs = slices.Replace(s.runs, first, i+1, shelf{b.height, b.endMS}, shelf{free - b.height, b.startMS})
			return lane
		} else if free == b.height {
			s.runs = slices.Replace(s.runs, first, i+1, shelf{b.height, b.endMS})
			return lane
		}
	}
	if len(s.runs) > maxShelvesSearched {
		first, lane = len(s.runs), s.height
	}
	s.runs, s.height = append(s.runs[:first], shelf{b.height, b.endMS}), lane+b.height
	return lane
}
