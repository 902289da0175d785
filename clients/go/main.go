// Links a run by the window rule: go run . pgx|mysql DSN RUN
package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"strconv"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
)

var calls = map[string]string{
	"pgx":   "CALL asset_link_window($1, true)",
	"mysql": "CALL asset_link_window(?, true)",
}

func link(driver, dsn string, run int64) (linked, consumed int, err error) {
	db, err := sql.Open(driver, dsn)
	if err != nil {
		return 0, 0, err
	}
	defer db.Close()

	tx, err := db.BeginTx(context.Background(), &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return 0, 0, err
	}
	defer tx.Rollback()

	if err := tx.QueryRow(calls[driver], run).Scan(&linked, &consumed); err != nil {
		return 0, 0, err
	}
	return linked, consumed, tx.Commit()
}

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: go run . pgx|mysql DSN RUN")
	}
	run, err := strconv.ParseInt(os.Args[3], 10, 64)
	if err != nil {
		log.Fatal(err)
	}
	linked, consumed, err := link(os.Args[1], os.Args[2], run)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("linked %d, consumed %d\n", linked, consumed)
}
