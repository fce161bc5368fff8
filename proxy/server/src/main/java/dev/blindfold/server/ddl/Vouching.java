package dev.blindfold.server.ddl;

import dev.blindfold.server.definition.Definition;
import dev.blindfold.server.lookup.SessionCatalog;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.ddl.Definer;
import dev.blindfold.values.error.SqlException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Has the authenticated catalog vouch for the definitions that come through the proxy, or that an admin adopts. */
public final class Vouching {
    private Vouching() {}

    /** Runs a statement, and vouches for what it has written. What it only touches stays as trusted as it was. */
    static String around(SchemaWork work, Definer statement, Supplier<String> run) {
        if (!statement.mayDefine()) {
            return run.get();
        }
        SessionCatalog catalog = work.context().catalog();
        catalog.definitionSource().expire();
        Map<Integer, Definition> before = new HashMap<>();
        catalog.userDefinitions().all().forEach(it -> before.put(it.oid(), it));
        Map<String, String> vouched = catalog.definitions(Definition.VOUCHED);
        String tag = run.get();
        catalog.schemaChanged();
        Map<String, @Nullable String> changes = new HashMap<>();
        before.values().forEach(it -> changes.put(it.identity(), null));
        for (Definition now : catalog.userDefinitions().all()) {
            Definition old = before.get(now.oid());
            boolean trusted = now.reading().body() != null
                    ? statement.carries(now.name().name(), now.reading().body())
                            || (old != null && old.isVouchedBy(vouched) && hasSameBody(old, now))
                    : old == null
                            || old.isVouchedBy(vouched)
                            || (statement.makes(Definer.Product.FUNCTION) && !old.equals(now));
            changes.put(
                    now.identity(),
                    trusted && now.needsVouching()
                            ? now.reading().digest()
                            : vouched.get(old == null ? now.identity() : old.identity()));
        }
        // Another session may have changed the rest meanwhile.
        changes.entrySet().removeIf(it -> Objects.equals(it.getValue(), vouched.get(it.getKey())));
        vouch(work, changes);
        return tag;
    }

    /** For an admin's label: takes on the code that the catalog has never heard of, and says which. */
    public static void adopt(SchemaWork work) {
        SessionCatalog catalog = work.context().catalog();
        catalog.definitionSource().expire();
        Map<String, String> vouched = catalog.definitions(Definition.VOUCHED);
        Map<String, String> adopted = new TreeMap<>();
        catalog.userDefinitions().all().stream()
                .filter(it -> it.needsVouching() && !vouched.containsKey(it.identity()))
                .forEach(it -> adopted.put(it.identity(), it.reading().digest()));
        if (!adopted.isEmpty()) {
            vouch(work, adopted);
            work.context()
                    .notice(
                            "NOTICE",
                            new SqlException("00000", "the proxy will run this code on decrypted values")
                                    .with(SqlException.DETAIL, String.join("\n", adopted.keySet())));
        }
    }

    private static void vouch(SchemaWork work, Map<String, ? extends @Nullable String> digests) {
        work.editor().define(Definition.VOUCHED, digests);
        work.context().catalog().userDefinitions();
    }

    private static boolean hasSameBody(Definition one, Definition other) {
        return Objects.equals(one.reading().body(), other.reading().body());
    }
}
