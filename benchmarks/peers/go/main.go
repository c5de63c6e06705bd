// Go's side of the workloads in benchmarks/README.md.
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

type metrics map[string]float64

type workload func(size int) (result int, measured metrics)

// Each table's file adds its own.
var workloads = map[string]workload{}

func main() {
	log.SetFlags(0)
	if len(os.Args) == 1 {
		fmt.Println(strings.Join(slices.Sorted(maps.Keys(workloads)), "\n"))
		return
	}
	if len(os.Args) != 4 || workloads[os.Args[1]] == nil {
		log.Fatalf("usage: %s WORKLOAD WORKERS SIZE", os.Args[0])
	}
	runtime.GOMAXPROCS(must(strconv.Atoi(os.Args[2])))
	result, measured := workloads[os.Args[1]](must(strconv.Atoi(os.Args[3])))
	line := fmt.Sprint("result=", result)
	for name, value := range measured {
		line += fmt.Sprintf(" %s=%g", name, value)
	}
	fmt.Println(line)
}

func timed(work func(size int) int) workload {
	return func(size int) (int, metrics) {
		start := time.Now()
		result := work(size)
		return result, metrics{"seconds": time.Since(start).Seconds()}
	}
}

func check(err error) {
	if err != nil {
		log.Fatal("error: ", err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// count gives 1 for true.
func count(fact bool) int {
	if fact {
		return 1
	}
	return 0
}

// repeat calls step so many times, and adds up what it returns.
func repeat(times int, step func() int) (sum int) {
	for range times {
		sum += step()
	}
	return sum
}

// sumOfTasks runs count goroutines, and adds up what they return.
func sumOfTasks(count int, task func(index int) int) int {
	results := make(chan int, count)
	for index := range count {
		go func() { results <- task(index) }()
	}
	sum := 0
	for range count {
		sum += <-results
	}
	return sum
}

// onEveryWorker starts as many goroutines as there are workers, and does not wait for them.
func onEveryWorker(task func()) {
	for range runtime.GOMAXPROCS(0) {
		go task()
	}
}

func statusField(name string) float64 {
	_, rest, _ := strings.Cut(string(must(os.ReadFile("/proc/self/status"))), name)
	return must(strconv.ParseFloat(strings.Fields(rest)[0], 64))
}

func residentBytes() float64 { return statusField("VmRSS:") * 1024 }

func threadCount() float64 { return statusField("Threads:") }
