package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"
)

func init() {
	workloads["crawl"] = crawl
}

// The default client uses no proxy for loopback.
func get(url string) []byte {
	response := must(http.Get(url))
	defer response.Body.Close()
	body := make([]byte, response.ContentLength)
	must(io.ReadFull(response.Body, body))
	return body
}

func crawl(size int) (int, metrics) {
	fmt.Println("ready")
	var site string
	must(fmt.Scanln(&site))
	start := time.Now()
	paths := strings.Fields(string(get(site + "/slow/index/" + strconv.Itoa(size))))
	sum := sumOfTasks(len(paths), func(index int) int {
		page := get(site + paths[index])
		number, _, _ := bytes.Cut(page, []byte(" "))
		return must(strconv.Atoi(string(number))) + len(page)
	})
	fmt.Printf("result=%d seconds=%g\n", sum, time.Since(start).Seconds())
	must(io.Copy(io.Discard, os.Stdin))
	os.Exit(0)
	return 0, nil
}
