// Many goroutines make file calls at every depth of stack, under constant GC and preemption.
// variants: cgo
package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"
)

const goroutines, rounds = 100, 20

//go:noinline
func descend(depth int, name string) error {
	if depth > 0 {
		return descend(depth-1, name)
	}
	_, err := os.Stat(name)
	return err
}

func main() {
	if len(os.Args) > 1 {
		os.Stat(os.Args[1])
		return
	}
	go func() {
		for {
			runtime.GC()
		}
	}()
	go func() {
		for {
		}
	}()
	var all sync.WaitGroup
	for i := 0; i < goroutines; i++ {
		all.Add(1)
		go func(i int) {
			defer all.Done()
			for round := 0; round < rounds; round++ {
				if !os.IsNotExist(descend(i*rounds+round, fmt.Sprint("absent-", i))) {
					panic("wrong result")
				}
			}
		}(i)
	}
	all.Wait()
	fmt.Println(exec.Command(os.Args[0], "in-child").Run())
}
