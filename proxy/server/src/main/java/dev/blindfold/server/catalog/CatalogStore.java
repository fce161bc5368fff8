package dev.blindfold.server.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.crypto.Secret;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.cell.CellHeader;
import dev.blindfold.server.definition.Digests;
import dev.blindfold.server.keys.MasterKey;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import java.util.Base64;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads and writes the catalog's tables, under one MAC. */
public final class CatalogStore {
    private static final String FORMAT = "blindfold catalog 1";
    private static final byte[] TOKEN_CONTEXT = "blindfold write token 1".getBytes(UTF_8);
    private static final int TOKEN_BYTES = 32;

    /** The tables as they are, not yet authenticated. */
    public record Stored(@Nullable StoredRow state, Set<StoredRow> rows) {
        public static final Stored NOTHING = new Stored(null, Set.of());
    }

    private final MasterKey master;
    private volatile String token = "";

    public CatalogStore(MasterKey master) {
        this.master = master;
    }

    public static Stored fetch(SqlChannel database) {
        StoredRow state = null;
        Set<StoredRow> rows = new HashSet<>();
        for (Row found : database.query("SELECT table_name, fields FROM blindfold.content")) {
            StoredRow row = new StoredRow(found.text(0), SqlArrays.parse(found.text(1)));
            if (row.table().equals("state")) {
                state = row;
            } else {
                rows.add(row);
            }
        }
        return new Stored(state, rows);
    }

    public static Stamp stamp(SqlChannel database) {
        return Stamp.read(
                database.query("SELECT version, mac FROM (SELECT) one LEFT JOIN blindfold.state ON true")
                        .getFirst(),
                0);
    }

    /** Throws XX001 if a row was changed, added or deleted, and {@code WrongKeyException} for another home's catalog. */
    public Snapshot authenticate(Stored stored) {
        StoredRow state = stored.state();
        if (state == null) {
            throw Tampering.damaged("the proxy's catalog has been deleted");
        }
        try {
            Stamp stamp = new Stamp(Long.parseLong(state.text(0)), state.text(2));
            byte[] signed = signed(stamp.version(), state.integer(1), stored.rows());
            if (master.verify(signed, HexFormat.of().parseHex(stamp.mac()))) {
                token = HexFormat.of()
                        .formatHex(master.unwrap(Base64.getDecoder().decode(state.text(3)), TOKEN_CONTEXT));
                return new Snapshot(stamp, state.integer(1), stored.rows(), StoredRows.parse(stored.rows()));
            }
        } catch (IllegalArgumentException _) {
            // Malformed rows are altered rows.
        }
        throw Tampering.damaged("the proxy's catalog failed authentication: a row was changed, added or deleted");
    }

    /** Waits for other writers, and keeps them out until the transaction ends. Returns the transaction's id. */
    public String lock(SqlChannel database) {
        return database.query("SELECT pg_catalog.pg_current_xact_id(), blindfold.lock_catalog($1)", token)
                .getFirst()
                .text(0);
    }

    /** The new MAC is computed from memory, so it never vouches for what somebody else put in the tables. */
    public Snapshot write(SqlChannel database, Set<StoredRow> old, Contents contents, long version, int lastId) {
        Set<StoredRow> rows = StoredRows.of(contents);
        old.stream().filter(row -> !rows.contains(row)).forEach(row -> writeRow(database, row, false));
        rows.stream().filter(row -> !old.contains(row)).forEach(row -> writeRow(database, row, true));
        String mac = mac(version, lastId, rows);
        database.execute("SELECT blindfold.write_state($1, $2, $3, $4)", token, version, lastId, mac);
        return new Snapshot(new Stamp(version, mac), lastId, rows, contents);
    }

    public void createDomain(SqlChannel database, EncryptedColumn column) {
        database.execute("SELECT blindfold.create_domain($1, $2, $3)", token, column.id(), CellHeader.of(column.key()));
        declarePaged(database, column);
    }

    public void whileUnconstrained(SqlChannel database, EncryptedColumn column, Runnable steps) {
        database.execute("SELECT blindfold.unconstrain_domain($1, $2)", token, column.id());
        constrainTags(database, column, false);
        steps.run();
        constrainTags(database, column, true);
        database.execute(
                "SELECT blindfold.constrain_domain($1, $2, $3)", token, column.id(), CellHeader.of(column.key()));
        declarePaged(database, column);
    }

    private void constrainTags(SqlChannel database, EncryptedColumn column, boolean wanted) {
        if (column.facets().stream().anyMatch(Facet::isCounted)) {
            database.execute("SELECT blindfold.constrain_tags($1, $2)", token, wanted);
        }
    }

    private void declarePaged(SqlChannel database, EncryptedColumn column) {
        if (column.key().format() == CellFormat.SPLICED) {
            database.execute("SELECT blindfold.declare_paged($1, $2)", token, column.id());
        }
    }

    public void declareCollation(SqlChannel database, int id, Name collation) {
        database.execute("SELECT blindfold.declare_collation($1, $2, $3)", token, id, collation.sql());
    }

    public void dropDomain(SqlChannel database, int id) {
        database.execute("SELECT blindfold.drop_domain($1, $2)", token, id);
    }

    /** Only who has the token can give a policy its values, so that no role can give it others. */
    public void supplyPolicy(
            SqlChannel database,
            String id,
            List<String> settings,
            boolean steady,
            List<@Nullable String> values,
            List<String> error) {
        database.execute(
                "SELECT blindfold.supply_policy($1, $2, CURRENT_USER, $3, $4, $5, $6)",
                token,
                id,
                SqlArrays.texts(settings),
                steady,
                SqlArrays.texts(values),
                SqlArrays.texts(error));
    }

    /** Gives the catalog a new write token, and the state of an empty catalog if it has none. For its owner only. */
    public void issueToken(SqlChannel database, boolean replace) {
        byte[] secret = Secret.random(TOKEN_BYTES).reveal();
        token = HexFormat.of().formatHex(secret);
        database.execute(
                """
                INSERT INTO blindfold.state (version, last_id, mac, wrapped_token, token_hash) VALUES (1, 0, $1, $2, $3)
                ON CONFLICT (only_row) DO UPDATE SET wrapped_token = $2, token_hash = $3 WHERE $4
                """,
                mac(1, 0, Set.of()),
                Base64.getEncoder().encodeToString(master.wrap(secret, TOKEN_CONTEXT)),
                Digests.of(token),
                replace);
    }

    /** Wraps the same token under the newest master key, so that running proxies can go on writing. */
    void rewrapToken(SqlChannel database) {
        byte[] wrapped = master.wrap(HexFormat.of().parseHex(token), TOKEN_CONTEXT);
        database.execute(
                "UPDATE blindfold.state SET wrapped_token = $1",
                Base64.getEncoder().encodeToString(wrapped));
    }

    private void writeRow(SqlChannel database, StoredRow row, boolean present) {
        database.execute(
                "SELECT blindfold.write_row($1, $2, $3, $4)",
                token,
                row.table(),
                SqlArrays.texts(row.fields()),
                present);
    }

    private String mac(long version, int lastId, Set<StoredRow> rows) {
        return HexFormat.of().formatHex(master.mac(signed(version, lastId, rows)));
    }

    private static byte[] signed(long version, int lastId, Set<StoredRow> rows) {
        return rows.stream()
                .map(StoredRow::signed)
                .sorted()
                .collect(Collectors.joining("", FORMAT + " " + version + " " + lastId + "\n", ""))
                .getBytes(UTF_8);
    }
}
