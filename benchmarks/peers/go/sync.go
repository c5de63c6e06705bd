package main

import (
	"runtime"
	"sync"
	"time"
)

func init() {
	workloads["semaphore"] = timed(semaphore)
	workloads["shared_mutex"] = timed(sharedMutex)
	workloads["condition"] = timed(condition)
	workloads["latch"] = latch
	workloads["wait_group"] = timed(waitGroup)
	workloads["once"] = timed(once)
	workloads["unbuffered"] = timed(func(size int) int { return oneToOne(make(chan int), size) })
	workloads["many_to_many"] = timed(manyToMany)
	workloads["try_send"] = timed(trySend)
	workloads["select"] = timed(selectOfTwo)
	workloads["select_timeout"] = timed(selectTimeout)
	workloads["oneshot"] = timed(oneshot)
	workloads["broadcast"] = timed(broadcast)
}

func semaphore(size int) int {
	permits := make(chan struct{}, 10)
	return sumOfTasks(100, func(int) int {
		return repeat(size/100, func() int {
			permits <- struct{}{}
			runtime.Gosched()
			<-permits
			return 1
		})
	})
}

func sharedMutex(size int) int {
	var lock sync.RWMutex
	written := 0
	read := sumOfTasks(100, func(int) (reads int) {
		for i := range size / 100 {
			if i%10 == 0 {
				lock.Lock()
				written++
				lock.Unlock()
			} else {
				lock.RLock()
				reads += count(written > 0)
				lock.RUnlock()
			}
		}
		return reads
	})
	return read + written
}

func condition(size int) (turn int) {
	changed := sync.NewCond(new(sync.Mutex))
	sumOfTasks(2, func(player int) int {
		for range size / 2 {
			changed.L.Lock()
			for turn%2 != player {
				changed.Wait()
			}
			turn++
			changed.Signal()
			changed.L.Unlock()
		}
		return 0
	})
	return turn
}

func latch(size int) (int, metrics) {
	gate := make(chan int)
	return timeRelease(size, func() int { return 1 + <-gate }, func() { close(gate) })
}

func waitGroup(size int) int {
	var pending sync.WaitGroup
	return repeat(size, func() int {
		pending.Add(1)
		pending.Done()
		pending.Wait()
		return 1
	})
}

func once(size int) int {
	value := sync.OnceValue(func() int { return 1 })
	return sumOfTasks(100, func(int) int { return repeat(size/100, value) })
}

func sendOnes(to chan int, count int) {
	for range count {
		to <- 1
	}
}

func receiveSum(from chan int, count int) int {
	return repeat(count, func() int { return <-from })
}

func oneToOne(values chan int, size int) int {
	go sendOnes(values, size)
	return receiveSum(values, size)
}

func manyToMany(size int) int {
	values := make(chan int, 64)
	return sumOfTasks(4, func(int) int { return oneToOne(values, size/4) })
}

func trySend(size int) int {
	values := make(chan int, 1)
	return repeat(size, func() (value int) {
		select {
		case values <- 1:
		default:
		}
		select {
		case value = <-values:
		default:
		}
		return value
	})
}

func selectOfTwo(size int) int {
	left, right := make(chan int, 64), make(chan int, 64)
	go sendOnes(left, size/2)
	go sendOnes(right, size/2)
	return repeat(size, func() (value int) {
		select {
		case value = <-left:
		case value = <-right:
		}
		return value
	})
}

func selectTimeout(size int) int {
	values := make(chan int, 1)
	go sendOnes(values, size)
	limit := time.NewTimer(10 * time.Second)
	return repeat(size, func() (value int) {
		limit.Reset(10 * time.Second)
		select {
		case value = <-values:
		case <-limit.C:
		}
		return value
	})
}

func oneshot(size int) int {
	return repeat(size, func() int {
		reply := make(chan int, 1)
		reply <- 1
		return <-reply
	})
}

func broadcast(size int) int {
	var readers [4]chan int
	for i := range readers {
		readers[i] = make(chan int, 1024)
	}
	go func() {
		for i := range size {
			readers[i%4] <- 1
		}
	}()
	return sumOfTasks(4, func(reader int) int { return receiveSum(readers[reader], size/4) })
}
