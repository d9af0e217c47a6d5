package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// table prints how something is measured, and the head of its table.
func table(method string, columns ...string) {
	fmt.Printf("\n%s\n\n", method)
	row(columns...)
	fmt.Println("|---" + strings.Repeat("|--:", len(columns)-1) + "|")
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func count(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", count(n/1000), n%1000)
}

func duration(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

func memory(bytes int) string {
	if bytes == 0 {
		return "not measured"
	}
	return fmt.Sprintf("%.0f MiB", float64(bytes)/(1<<20))
}

func percent(part, whole float64) string { return fmt.Sprintf("%.0f%%", 100*part/whole) }

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }
