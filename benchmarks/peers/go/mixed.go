package main

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"
)

func init() {
	workloads["late_fork_join"] = latenessBeside(forkForEver)
	workloads["late_spin"] = latenessBeside(spinForEver)
	workloads["echo_sort"] = echoSort
	workloads["stdin_waiters"] = stdinWaiters
	workloads["file_readers"] = fileReaders
}

func fib(n int) int {
	if n < 2 {
		return n
	}
	var left int
	var group sync.WaitGroup
	group.Go(func() { left = fib(n - 1) })
	right := fib(n - 2)
	group.Wait()
	return left + right
}

func forkForEver() {
	for fib(25) == 75025 {
	}
	log.Fatal("error: fib(25) is wrong")
}

func spinForEver() {
	for {
	}
}

func latenessBeside(hog func()) workload {
	return func(size int) (notEarly int, _ metrics) {
		onEveryWorker(hog)
		time.Sleep(10 * time.Millisecond)
		lateness := make([]float64, size)
		for i := range lateness {
			start := time.Now()
			time.Sleep(time.Millisecond)
			lateness[i] = (time.Since(start) - time.Millisecond).Seconds()
			if lateness[i] >= 0 {
				notEarly++
			}
		}
		slices.Sort(lateness)
		return notEarly, metrics{"p99": lateness[int(math.Ceil(0.99*float64(size)))-1]}
	}
}

func echoSort(port int) (int, metrics) {
	onEveryWorker(func() {
		keys := make([]uint64, 1_000_000)
		for {
			for i := range keys {
				keys[i] = rand.Uint64()
			}
			slices.Sort(keys)
		}
	})
	return serve(listen(port), 4096)
}

func stdinWaiters(size int) (int, metrics) {
	idle := threadCount()
	sum := make(chan int)
	go func() {
		sum <- sumOfTasks(size, func(int) int {
			var buffer [1]byte
			must(os.Stdin.Read(buffer[:]))
			return int(buffer[0])
		})
	}()
	time.Sleep(100 * time.Millisecond)
	extra := threadCount() - idle
	fmt.Println("ready")
	return <-sum, metrics{"extra_threads": extra}
}

func fileReaders(size int) (int, metrics) {
	result, measured := timed(func(size int) int { return sumOfTasks(size, readSmallFile) })(size)
	measured["threads"] = threadCount()
	return result, measured
}
