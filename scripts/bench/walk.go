// walk DIR prints the size of a tree. It is built static, with its own syscall instructions.
package main

import (
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
)

func main() {
	var size int64
	err := filepath.Walk(os.Args[1], func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			size += info.Size()
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(size)
}
