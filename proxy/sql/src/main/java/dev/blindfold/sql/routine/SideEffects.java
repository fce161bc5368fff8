package dev.blindfold.sql.routine;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Overload;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.tree.Write;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * What a routine may do besides returning a result, itself or through the routines that it calls.
 *
 * @param hasEffects whether it can be told how often it is called
 * @param read the names of the tables and columns that it reads with a snapshot of its own, and {@code *} if it has one
 */
record SideEffects(boolean hasEffects, Set<String> read) {
    static SideEffects of(Code code, Catalog catalog) {
        Set<String> read = new HashSet<>();
        return new SideEffects(hasEffects(code, catalog, new HashSet<>(), read), read);
    }

    /** Whether a call for one row of the write may see what it has written for the rows before. */
    boolean sees(Write write) {
        return read.contains(write.table().relation().name())
                && (!(write instanceof Write.Update update)
                        || read.contains("*")
                        || update.assignments().stream().anyMatch(it -> read.contains(it.column())));
    }

    private static boolean hasEffects(Code code, Catalog catalog, Set<Integer> seen, Set<String> read) {
        if (code.volatility() != 'v' || !seen.add(code.oid())) {
            return false;
        }
        Program program = Program.of(code);
        boolean effects = program.steps().stream()
                .anyMatch(step -> step instanceof Step.Open
                        || step instanceof Step.Fetch
                        || (step instanceof Step.Raise it && !it.level().equals("exception")));
        List<Node> nodes = new ArrayList<>();
        for (Use use : program.uses()) {
            effects |= use.role() == Use.Role.COMMAND;
            use.sql().statement().node().walk(nodes::add);
        }
        for (Node node : nodes) {
            if (node.isRelation()) {
                read.add(node.text("relname"));
            }
            if (node.is("ColumnRef")) {
                Node last = node.children("fields").getLast();
                read.add(last.is("String") ? last.text("sval") : "*");
            }
            if (node.type().endsWith("Stmt") && !node.is("SelectStmt")) {
                effects = true;
            }
            for (Overload overload : node.has("funcname")
                    ? catalog.routine(Name.of(node.names("funcname")))
                            .map(Routine::overloads)
                            .orElse(List.of())
                    : List.<Overload>of()) {
                effects |= overload.trusted() == null
                        ? overload.volatility() == 'v'
                        : hasEffects(overload.trusted(), catalog, seen, read);
            }
        }
        return effects;
    }
}
