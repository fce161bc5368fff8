package dev.blindfold.server.execute;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.cell.Cells;
import dev.blindfold.server.cell.PathTokens;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.plan.Copies;
import dev.blindfold.sql.plan.PathQuery;
import dev.blindfold.sql.plan.Slot;
import dev.blindfold.sql.plan.Source;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Datums;
import dev.blindfold.values.PgArrays;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes the parameters of a rewritten statement: the client's plain ones as they came, and ciphertext for the rest. */
final class SlotFiller {
    private final Context context;
    private final Sources sources;
    private final List<Parameter> arguments;
    private final Map<Integer, StagedRows> staged;
    private final Interruption interruption;
    private final IdentityHashMap<Slot.Sealing, SealedConstant> sealed = new IdentityHashMap<>();

    /** Constants that are sealed but for their counter tags, which one claim gets for the whole statement. */
    private final List<Tagger.Untagged> untagged = new ArrayList<>();

    SlotFiller(
            Context context,
            Sources sources,
            List<Parameter> arguments,
            Map<Integer, StagedRows> staged,
            Interruption interruption) {
        this.interruption = interruption;
        this.context = context;
        this.sources = sources;
        this.arguments = arguments;
        this.staged = staged;
    }

    List<Parameter> fill(List<Slot> slots) {
        slots.forEach(this::sealIfCounted);
        if (!untagged.isEmpty()) {
            Tagger.complete(context.catalog().ledger(), untagged);
        }
        return Lists.map(slots, this::fill);
    }

    private void sealIfCounted(Slot slot) {
        switch (slot) {
            case Slot.Packed it -> it.slots().forEach(this::sealIfCounted);
            case Slot.Sealed it when it.facet().isCounted() -> sealed(it.sealing());
            case Slot.Pool it when it.facet().isCounted() -> sealed(it.sealing());
            default -> {}
        }
    }

    private Parameter fill(Slot slot) {
        return switch (slot) {
            case Slot.Plain it -> arguments.get(it.parameter());
            case Slot.Packed it -> {
                ArrayBuilder array = new ArrayBuilder(SqlType.BYTEA);
                it.slots().forEach(each -> array.add(fill(each).bytes()));
                yield array.build();
            }
            case Slot.Staged it -> requireNonNull(staged.get(it.rows())).array(it);
            case Slot.Outcome it ->
                new Parameter(SqlType.BOOLEAN, true, Lists.ifPresent(sources.evaluate(it.test()), Datum::bytes));
            case Slot.Sealed it when it.facet() == Facet.BIND -> bytea(binding(it.sealing()));
            case Slot.Sealed it -> bytea(sealed(it.sealing()).first(it.facet()));
            case Slot.Pool it -> bytea(sealed(it.sealing()).pool(it.facet()));
            case Slot.Verdict it ->
                new Parameter(
                        SqlType.TEXT,
                        true,
                        Lists.ifPresent(sealed(it.sealing()).failedCheck(), name -> name.getBytes(UTF_8)));
            case Slot.Probe it when it.array() -> probes(it);
            case Slot.Probe it -> bytea(probe(it, sources.evaluate(it.value())));
            case Slot.Search it ->
                bytea(Lists.ifPresent(
                        sources.evaluate(it.value()),
                        text -> cells(it.column()).sought(it.facet(), text, context.values())));
            case Slot.Spellings it ->
                bytea(Lists.ifPresent(
                        sources.evaluate(it.value()), text -> cells(it.column()).spellings(text)));
            case Slot.Tokens it ->
                bytea(new Selected(context, sources, it.selection()).sought(it.facet(), it.window()));
            case Slot.Covers it ->
                Parameter.of(Datums.ofBoolean(new Selected(context, sources, it.selection()).fits(it.window())));
            case Slot.Paths it -> bytea(paths(it));
            case Slot.OfScheme it -> bytea(cells(it.column()).parameter(it.facet(), context.values()));
        };
    }

    private byte[] binding(Slot.Sealing sealing) {
        List<@Nullable Datum> identity = new ArrayList<>();
        sealing.identity().forEach(part -> identity.add(sources.evaluate(part)));
        List<Map<Facet, byte[]>> copies = sealed(sealing).copies();
        return cells(sealing.column()).bindSealed(copies.isEmpty() ? Map.of() : copies.getFirst(), identity);
    }

    private SealedConstant sealed(Slot.Sealing sealing) {
        return sealed.computeIfAbsent(sealing, this::seal);
    }

    private SealedConstant seal(Slot.Sealing sealing) {
        Datum value = sources.evaluate(sealing.value());
        if (sealing.write() == 0) {
            return value == null
                    ? SealedConstant.NULL
                    : new SealedConstant(
                            List.of(cells(sealing.column()).seal(value, sealing.facets(), context.values())), null);
        }
        CellWriter writer = CellWriter.forRows(context, sealing.column());
        try {
            writer.check(Collections.singletonList(value));
        } catch (SqlException e) {
            if (!e.state().equals(SqlState.CHECK_VIOLATION)) {
                throw e;
            }
            if (sealing.hasVerdict()) {
                return new SealedConstant(List.of(), e.fields().get('n'));
            }
            // A listed value may turn out to be only compared, and PostgreSQL would then not have checked it.
            throw sealing.value() instanceof Source.Unchanged
                    ? SqlException.refusal(
                            "a listed value fails a check of encrypted column "
                                    + sealing.column().name(),
                            "Leave the value out of the list.")
                    : e;
        }
        return value == null ? SealedConstant.NULL : new SealedConstant(copies(writer, value, sealing), null);
    }

    private List<Map<Facet, byte[]>> copies(CellWriter writer, Datum value, Slot.Sealing sealing) {
        long count = switch (sealing.copies()) {
            case Copies.AtMost it -> it.count();
            case Copies.Staged it -> requireNonNull(staged.get(it.rows())).size();
            // Rows may be added before the write begins, and one that changes meanwhile is computed a second time.
            case Copies.Counted it -> 2 * Datums.toLong(requireNonNull(sources.evaluate(it.rows()))) + 2;
        };
        Map<Facet, byte[]> first = writer.sealer().apply(value);
        if (sealing.facets().stream().anyMatch(Facet::isCounted)) {
            untagged.add(new Tagger.Untagged(new Tagger(context, sealing.column()), value, first));
        }
        if (count <= 1) {
            return List.of(first);
        }
        Budget.requireRoom(
                count * first.values().stream().mapToLong(bytes -> bytes.length).sum());
        List<Map<Facet, byte[]>> copies = new ArrayList<>(List.of(first));
        while (copies.size() < count) {
            interruption.check();
            copies.addAll(writer.sealChecked(
                    Collections.nCopies((int) Math.min(StagedRows.SLICE, count - copies.size()), value)));
        }
        return copies;
    }

    private byte @Nullable [] probe(Slot.Probe slot, @Nullable Datum value) {
        return value == null ? null : cells(slot.column()).probe(value, slot.stored(), context.values());
    }

    private Parameter probes(Slot.Probe slot) {
        Datum array = sources.evaluate(slot.value());
        ArrayBuilder probes = new ArrayBuilder(SqlType.BYTEA);
        if (array == null) {
            return new Parameter(probes.build().type(), true, null);
        }
        for (Datum element : PgArrays.elements(array)) {
            probes.add(probe(slot, element));
        }
        return probes.build();
    }

    private byte @Nullable [] paths(Slot.Paths slot) {
        PathQuery query = slot.query();
        PathTokens.Wanted wanted = cells(query.column())
                .pathTokens()
                .wanted(query.kind(), Lists.map(items(query.steps()), Datums::text), items(query.operands()));
        return slot.any() ? wanted.any() : wanted.all();
    }

    /** The constants, with their elements in the place of arrays, and without NULLs. */
    private List<Datum> items(List<Source> constants) {
        return constants.stream()
                .flatMap(constant -> Stream.ofNullable(sources.evaluate(constant)))
                .flatMap(value ->
                        BuiltinTypes.elementOf(value.type()).isPresent() ? Selected.elements(value) : Stream.of(value))
                .toList();
    }

    private Cells cells(EncryptedColumn column) {
        return context.catalog().cells(column);
    }

    private static Parameter bytea(byte @Nullable [] bytes) {
        return new Parameter(SqlType.BYTEA, true, bytes);
    }
}
