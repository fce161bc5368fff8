package dev.blindfold.server.verify;

import dev.blindfold.server.cell.Binding;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Holds a bound cell, or a NULL, against its row. After the other check's companions come the MAC and the row's identity.
 *
 * @param written the place among the companions of the one that a read opens, or -1 if it opens the cell
 */
record BoundCheck(Scan.Check others, Binding binding, int written) implements Scan.Check {
    @Override
    public boolean isSound(byte[] cell, List<byte @Nullable []> companions) {
        return others.isSound(cell, companions.subList(0, start(companions)))
                && isBound(written < 0 ? cell : companions.get(written), companions);
    }

    @Override
    public boolean isSoundNull(List<byte @Nullable []> companions) {
        return others.isSoundNull(companions.subList(0, start(companions))) && isBound(null, companions);
    }

    private boolean isBound(byte @Nullable [] opened, List<byte @Nullable []> companions) {
        return CellCheck.authenticates(() -> {
            binding.verify(opened, companions.subList(start(companions), companions.size()));
            return true;
        });
    }

    private int start(List<byte @Nullable []> companions) {
        return companions.size() - 1 - binding.width();
    }
}
