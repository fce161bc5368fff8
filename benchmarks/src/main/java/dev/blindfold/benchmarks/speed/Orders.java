package dev.blindfold.benchmarks.speed;

import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * A mix in the style of TPC-C, with its five transactions in its proportions, on a smaller schema and with no think
 * time. Names, addresses and all money are encrypted, and the one amount that is totalled has {@code total}.
 */
final class Orders {
    static final int DISTRICTS = 40;
    static final int CUSTOMERS = 300;
    static final int ITEMS = 10_000;
    static final int SURNAMES = 100;

    /** Surnames are digits, since pgbench can make no other text. */
    static final int FIRST_SURNAME = 1_000_000_000;

    private static final BigDecimal PRICE = new BigDecimal("12.50");

    private static final List<String> TABLES = List.of(
            "district (d integer PRIMARY KEY, next_order integer, next_delivery integer, tax numeric(4,4), year_total numeric(14,2))",
            "customer (d integer, c integer, surname text, given text, address text, balance numeric(14,2), paid numeric(14,2), PRIMARY KEY (d, c))",
            "history (d integer, c integer, amount numeric(8,2))",
            "item (i integer PRIMARY KEY, title text, price numeric(6,2))",
            "stock (w integer, i integer, quantity integer, PRIMARY KEY (w, i))",
            "orders (d integer, o integer, c integer, carrier integer, PRIMARY KEY (d, o))",
            "line (d integer, o integer, n integer, i integer, amount numeric(8,2), PRIMARY KEY (d, o, n))");

    private static final Map<String, String> LABELS = Map.of(
            "district.year_total",
            "store",
            "customer.surname",
            "equality",
            "customer.given",
            "store",
            "customer.address",
            "store",
            "customer.balance",
            "store",
            "customer.paid",
            "store",
            "history.amount",
            "store",
            "item.price",
            "store",
            "line.amount",
            "total");

    private Orders() {}

    static void create(Client client, boolean labels) throws SQLException {
        for (String table : TABLES) {
            client.runUnprepared("CREATE TABLE " + table);
        }
        client.runUnprepared("CREATE INDEX ON customer (d, surname)");
        client.runUnprepared("CREATE INDEX ON orders (d, c, o)");
        for (Map.Entry<String, String> label : labels ? LABELS.entrySet() : Set.<Map.Entry<String, String>>of()) {
            client.runUnprepared(
                    "SECURITY LABEL FOR blindfold ON COLUMN " + label.getKey() + " IS '" + label.getValue() + "'");
        }
        client.load("INSERT INTO district VALUES (?, 0, 0, 0.05, 0)", DISTRICTS, d -> List.of(d));
        client.load(
                "INSERT INTO customer VALUES (?, ?, ?, ?, ?, 0, 0)",
                DISTRICTS * CUSTOMERS,
                n -> List.of(
                        n / CUSTOMERS, n % CUSTOMERS, surname(n % SURNAMES), "Given " + n, n + " Invented Street"));
        client.load("INSERT INTO item VALUES (?, ?, ?)", ITEMS, i -> List.of(i, "Item " + i, PRICE));
        client.runUnprepared("INSERT INTO stock SELECT w, i, 50 FROM generate_series(0, 3) w, generate_series(0, "
                + (ITEMS - 1) + ") i");
    }

    static void transact(Client client) throws SQLException {
        client.connection().setAutoCommit(false);
        int district = client.below(DISTRICTS);
        int kind = client.below(100);
        if (kind < 45) {
            newOrder(client, district);
        } else if (kind < 88) {
            payment(client, district);
        } else if (kind < 92) {
            for (String order : client.run(
                    "SELECT o FROM orders WHERE d = ? AND c = ? ORDER BY o DESC LIMIT 1",
                    district,
                    customer(client, district))) {
                client.run("SELECT i, amount FROM line WHERE d = ? AND o = ?", district, Integer.valueOf(order));
            }
        } else if (kind < 96) {
            for (int each = district / 10 * 10; each < district / 10 * 10 + 10; each++) {
                deliver(client, each);
                client.connection().commit();
            }
        } else {
            int next = Integer.parseInt(client.run("SELECT next_order FROM district WHERE d = ?", district)
                    .getFirst());
            client.run(
                    "SELECT count(DISTINCT i) FROM line JOIN stock USING (i) WHERE d = ? AND o >= ? AND w = ? AND quantity < 20",
                    district,
                    next - 20,
                    district / 10);
        }
        client.connection().setAutoCommit(true);
    }

    private static void newOrder(Client client, int district) throws SQLException {
        int customer = client.below(CUSTOMERS);
        int order = Integer.parseInt(client.run(
                        "UPDATE district SET next_order = next_order + 1 WHERE d = ? RETURNING next_order - 1, tax",
                        district)
                .getFirst());
        client.run("SELECT surname, balance FROM customer WHERE d = ? AND c = ?", district, customer);
        client.run("INSERT INTO orders VALUES (?, ?, ?, NULL)", district, order, customer);
        // In order, so that two transactions cannot deadlock on the stock.
        int[] items = IntStream.generate(() -> client.below(ITEMS))
                .limit(5 + client.below(11))
                .sorted()
                .toArray();
        for (int n = 0; n < items.length; n++) {
            BigDecimal price = new BigDecimal(client.run("SELECT price, title FROM item WHERE i = ?", items[n])
                    .getFirst());
            client.run(
                    "UPDATE stock SET quantity = (quantity + 90) % 100 WHERE w = ? AND i = ?", district / 10, items[n]);
            client.run(
                    "INSERT INTO line VALUES (?, ?, ?, ?, ?)",
                    district,
                    order,
                    n,
                    items[n],
                    price.multiply(BigDecimal.valueOf(1 + client.below(10))));
        }
    }

    private static void payment(Client client, int district) throws SQLException {
        BigDecimal amount = BigDecimal.valueOf(100 + client.below(500_000), 2);
        client.run("UPDATE district SET year_total = year_total + ? WHERE d = ?", amount, district);
        int customer = customer(client, district);
        client.run(
                "UPDATE customer SET balance = balance - ?, paid = paid + ? WHERE d = ? AND c = ? RETURNING given, address, balance",
                amount,
                amount,
                district,
                customer);
        client.run("INSERT INTO history VALUES (?, ?, ?)", district, customer, amount);
    }

    private static void deliver(Client client, int district) throws SQLException {
        for (String oldest : client.run(
                "UPDATE district SET next_delivery = next_delivery + 1 WHERE d = ? AND next_delivery < next_order RETURNING next_delivery - 1",
                district)) {
            int order = Integer.parseInt(oldest);
            int customer = Integer.parseInt(
                    client.run("UPDATE orders SET carrier = 1 WHERE d = ? AND o = ? RETURNING c", district, order)
                            .getFirst());
            BigDecimal total =
                    new BigDecimal(client.run("SELECT sum(amount) FROM line WHERE d = ? AND o = ?", district, order)
                            .getFirst());
            client.run("UPDATE customer SET balance = balance + ? WHERE d = ? AND c = ?", total, district, customer);
        }
    }

    private static String surname(int number) {
        return Integer.toString(FIRST_SURNAME + number);
    }

    /** By surname, six times in ten. */
    private static int customer(Client client, int district) throws SQLException {
        return client.below(10) < 6
                ? Integer.parseInt(client.run(
                                "SELECT c, given FROM customer WHERE d = ? AND surname = ?",
                                district,
                                surname(client.below(SURNAMES)))
                        .getFirst())
                : client.below(CUSTOMERS);
    }
}
