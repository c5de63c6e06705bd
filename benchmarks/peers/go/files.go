package main

import (
	"os"
	"strconv"
)

const pageBytes = 4096

func init() {
	workloads["read_at"] = timed(readAt)
	workloads["write_at"] = timed(writeAt)
	workloads["write_file"] = timed(writeFile)
	workloads["stat"] = timed(stat)
	workloads["list"] = timed(list)
	workloads["names"] = timed(names)
}

func readAt(size int) int {
	file, room := must(os.Open("small/1")), make([]byte, pageBytes)
	return repeat(size, func() int { return int(room[must(file.ReadAt(room, 0))-1]) })
}

func writeAt(size int) int {
	file, page := must(os.OpenFile("written", os.O_RDWR|os.O_CREATE, 0o666)), make([]byte, pageBytes)
	for i := range int64(size) {
		must(file.WriteAt(page, i%100*pageBytes))
	}
	return size * count(must(file.Stat()).Size() == 100*pageBytes)
}

func syncAndClose(file *os.File) {
	check(file.Sync())
	check(file.Close())
}

// As durable and as atomic as whorl's, which os.WriteFile is not.
func writeFile(size int) int {
	for i := range size {
		temporary := must(os.CreateTemp(".", ".tmp-"))
		must(temporary.WriteString(strconv.Itoa(i + 1)))
		syncAndClose(temporary)
		check(os.Rename(temporary.Name(), "replaced"))
		syncAndClose(must(os.Open(".")))
	}
	return must(strconv.Atoi(string(must(os.ReadFile("replaced")))))
}

func stat(size int) int {
	return repeat(size, func() int { return int(must(os.Stat("small/1")).Size() / pageBytes) })
}

func list(size int) int {
	return repeat(size/1000, func() int { return len(must(os.ReadDir("small"))) })
}

func names(size int) int {
	return repeat(size, func() int {
		check(os.Mkdir("made", 0o777))
		check(os.Rename("made", "moved"))
		check(os.Remove("moved"))
		return 1
	})
}
