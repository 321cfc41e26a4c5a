"""Memory on its way in and out: other programs' files, packs, and the ledger of imports."""
