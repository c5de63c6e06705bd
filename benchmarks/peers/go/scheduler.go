package main

import (
	"bytes"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

func init() {
	workloads["spawn"] = timed(spawn)
	workloads["yield"] = timed(yield)
	workloads["ping_pong"] = timed(pingPong)
	workloads["fan_in"] = timed(fanIn)
	workloads["mutex"] = timed(mutex)
	workloads["timeout"] = timed(timeout)
	workloads["sleepers"] = sleepers
}

func spawn(size int) int {
	done := make([]byte, size)
	var group sync.WaitGroup
	group.Add(size)
	for i := range done {
		go func() {
			done[i] = 1
			group.Done()
		}()
	}
	group.Wait()
	return bytes.Count(done, []byte{1})
}

func yield(size int) int {
	return sumOfTasks(100, func(int) (count int) {
		for range size / 100 {
			runtime.Gosched()
			count++
		}
		return count
	})
}

func pingPong(size int) (value int) {
	ping, pong := make(chan int, 1), make(chan int, 1)
	go func() {
		for range size {
			pong <- <-ping + 1
		}
	}()
	for range size {
		ping <- value
		value = <-pong
	}
	return value
}

func fanIn(size int) (sum int) {
	values := make(chan int, 1024)
	for range 4 {
		go func() {
			for i := range size / 4 {
				values <- i
			}
		}()
	}
	for range size {
		sum += <-values
	}
	return sum
}

func mutex(size int) (counter int) {
	var lock sync.Mutex
	var group sync.WaitGroup
	for range 100 {
		group.Go(func() {
			for range size / 100 {
				lock.Lock()
				counter++
				lock.Unlock()
			}
		})
	}
	group.Wait()
	return counter
}

func timeout(size int) int {
	return sumOfTasks(100, func(int) (inTime int) {
		for range size / 100 {
			limit, cancel := context.WithTimeout(context.Background(), 10*time.Second)
			runtime.Gosched()
			if limit.Err() == nil {
				inTime++
			}
			cancel()
		}
		return inTime
	})
}

func sleepers(size int) (int, metrics) {
	before := residentBytes()
	var asleep atomic.Int64
	for range size {
		go func() {
			asleep.Add(1)
			time.Sleep(time.Hour)
		}()
	}
	for asleep.Load() < int64(size) {
		time.Sleep(time.Millisecond)
	}
	return int(asleep.Load()), metrics{"bytes": residentBytes() - before}
}
