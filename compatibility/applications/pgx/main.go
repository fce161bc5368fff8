// Works with pgx in each of its query modes, and prints all that it sees. libpq's variables say where the database is.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/netip"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
)

const schema = `
DROP TABLE IF EXISTS rider;
CREATE TABLE rider (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, email varchar(80) NOT NULL UNIQUE, name text, born date,
    seen timestamptz, credit numeric(8,2) NOT NULL DEFAULT 0, card uuid, address inet, profile jsonb, phones text[],
    rating double precision)`

var ctx = context.Background()

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func show(rows pgx.Rows, _ error) {
	defer rows.Close()
	for _, field := range rows.FieldDescriptions() {
		fmt.Print(field.Name, ":", field.DataTypeOID, ":", field.TypeModifier, " ")
	}
	for rows.Next() {
		fmt.Printf("\n%v", must(rows.Values()))
	}
	fmt.Println("\n", must(rows.CommandTag(), rows.Err()))
}

func fill(pool *pgxpool.Pool) {
	must(pool.Exec(ctx, schema))
	names := []string{"Ada", "Bo", "Cy", "Di"}
	columns := []string{"email", "name", "born", "seen", "credit", "card", "address", "profile", "phones", "rating"}
	fmt.Println(must(pool.CopyFrom(ctx, pgx.Identifier{"rider"}, columns, pgx.CopyFromSlice(len(names), func(i int) ([]any, error) {
		moment := time.Date(1970+i, 3, 4, 5, 6, 7, 0, time.UTC)
		return []any{
			fmt.Sprintf("hush%d@example.test", i), names[i] + " Hush", moment, moment, 10.25 * float64(i), [16]byte{byte(i)},
			netip.AddrFrom4([4]byte{192, 0, 2, byte(i)}), map[string]string{"pet": "Hush"}, []string{"Hush desk"}, float64(i) / 3,
		}, nil
	}))))
}

func query(pool *pgxpool.Pool) {
	show(pool.Query(ctx, "SELECT * FROM rider WHERE email = ANY ($1) ORDER BY name", []string{"hush1@example.test", "hush2@example.test"}))
	show(pool.Query(ctx, "SELECT name FROM rider WHERE seen > $1 AND name ILIKE $2 ORDER BY rating DESC LIMIT $3", time.Unix(4e7, 0), "%hush", 1))
	show(pool.Query(ctx, "SELECT sum(credit), max(born) FROM rider WHERE (@name::text IS NULL OR name <> @name)", pgx.NamedArgs{"name": "Bo Hush"}))
	show(pool.Query(ctx, "INSERT INTO rider (email, name) SELECT * FROM unnest($1::text[], $2::text[]) RETURNING id, name",
		[]string{"hush4@example.test", "hush5@example.test"}, []string{"Ed Hush", "Flo Hush"}))

	var batch pgx.Batch
	batch.Queue("UPDATE rider SET credit = credit + $1 WHERE email = $2 RETURNING credit", 1.5, "hush1@example.test")
	batch.Queue("INSERT INTO rider (email, name) VALUES ($1, $2) ON CONFLICT (email) DO UPDATE SET name = excluded.name RETURNING name", "hush0@example.test", "Al Hush")
	batch.Queue("SELECT upper(name), profile ->> 'pet' FROM rider WHERE credit < $1 ORDER BY id", 15)
	results := pool.SendBatch(ctx, &batch)
	for range batch.Len() {
		show(results.Query())
	}
	must(0, results.Close())
}

// A batch is one transaction, so its first statement is undone when its second fails.
func fail(pool *pgxpool.Pool) {
	var batch pgx.Batch
	batch.Queue("DELETE FROM rider WHERE name = $1", "Cy Hush")
	batch.Queue("INSERT INTO rider (email) VALUES ($1)", "hush1@example.test")
	var failure *pgconn.PgError
	if errors.As(pool.SendBatch(ctx, &batch).Close(), &failure) {
		fmt.Println(failure.Code, failure.ConstraintName)
	}
	database := stdlib.OpenDBFromPool(pool)
	var born time.Time
	must(0, database.QueryRow("SELECT born FROM rider WHERE name = $1", "Cy Hush").Scan(&born))
	fmt.Println(born)
	must(0, database.Close())
}

func main() {
	time.Local = time.UTC
	for _, mode := range []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"} {
		fmt.Println("mode", mode)
		pool := must(pgxpool.New(ctx, "default_query_exec_mode="+mode))
		fill(pool)
		query(pool)
		fail(pool)
		pool.Close()
	}
}
