package dev.blindfold.benchmarks.speed;

import java.util.List;

/** The transactions of {@link Orders}, for pgbench. It has no loops, so every order has ten lines. */
final class OrderScripts {
    private static final int LINES = 10;

    private static final String DISTRICT =
            "\\set d random(0, %d)\n\\set w :d / 10\nBEGIN;\n".formatted(Orders.DISTRICTS - 1);

    private static final String CUSTOMER =
            """
            \\set c random(0, %d)
            \\if random(0, 9) < 6
            \\set surname %d + random(0, %d)
            SELECT c, given FROM customer WHERE d = :d AND surname = :surname \\aset
            \\endif
            """.formatted(Orders.CUSTOMERS - 1, Orders.FIRST_SURNAME, Orders.SURNAMES - 1);

    private OrderScripts() {}

    static List<Pgbench.Script> all() {
        return List.of(
                new Pgbench.Script(DISTRICT + newOrder() + "COMMIT;\n", 45),
                new Pgbench.Script(DISTRICT + """
                        \\set amount random(100, 500000) / 100.0
                        UPDATE district SET year_total = year_total + :amount WHERE d = :d;
                        """ + CUSTOMER + """
                        UPDATE customer SET balance = balance - :amount, paid = paid + :amount WHERE d = :d AND c = :c
                            RETURNING given, address, balance;
                        INSERT INTO history VALUES (:d, :c, :amount);
                        COMMIT;
                        """, 43),
                new Pgbench.Script(DISTRICT + CUSTOMER + """
                        \\set o -1
                        SELECT o FROM orders WHERE d = :d AND c = :c ORDER BY o DESC LIMIT 1 \\aset
                        SELECT i, amount FROM line WHERE d = :d AND o = :o;
                        COMMIT;
                        """, 4),
                new Pgbench.Script(
                        "\\set d 10 * random(0, %d) - 1\n".formatted(Orders.DISTRICTS / 10 - 1) + """
                        \\set d :d + 1
                        \\set o -1
                        BEGIN;
                        UPDATE district SET next_delivery = next_delivery + 1 WHERE d = :d AND next_delivery < next_order
                            RETURNING next_delivery - 1 AS o \\aset
                        \\if :o >= 0
                        UPDATE orders SET carrier = 1 WHERE d = :d AND o = :o RETURNING c \\gset
                        SELECT sum(amount) AS total FROM line WHERE d = :d AND o = :o \\gset
                        UPDATE customer SET balance = balance + :total WHERE d = :d AND c = :c;
                        \\endif
                        COMMIT;
                        """.repeat(10), 4),
                new Pgbench.Script(DISTRICT + """
                        SELECT next_order - 20 AS o FROM district WHERE d = :d \\gset
                        SELECT count(DISTINCT i) FROM line JOIN stock USING (i) WHERE d = :d AND o >= :o AND w = :w AND quantity < 20;
                        COMMIT;
                        """, 4));
    }

    /** Each line takes its item from a later range, so that two transactions cannot deadlock on the stock. */
    private static String newOrder() {
        StringBuilder script = new StringBuilder("""
                \\set c random(0, %d)
                UPDATE district SET next_order = next_order + 1 WHERE d = :d RETURNING next_order - 1 AS o, tax \\gset
                SELECT surname, balance FROM customer WHERE d = :d AND c = :c;
                INSERT INTO orders VALUES (:d, :o, :c, NULL);
                """.formatted(Orders.CUSTOMERS - 1));
        int range = Orders.ITEMS / LINES;
        for (int n = 0; n < LINES; n++) {
            script.append("""
                    \\set n %d
                    \\set i %d + random(0, %d)
                    SELECT price, title FROM item WHERE i = :i \\gset
                    UPDATE stock SET quantity = (quantity + 90) %% 100 WHERE w = :w AND i = :i;
                    \\set amount :price * random(1, 10)
                    INSERT INTO line VALUES (:d, :o, :n, :i, :amount);
                    """.formatted(n, n * range, range - 1));
        }
        return script.toString();
    }
}
