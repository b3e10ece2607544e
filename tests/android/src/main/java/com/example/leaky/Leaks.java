package com.example.leaky;

import android.app.Activity;
import android.database.sqlite.SQLiteDatabase;
import java.util.ArrayList;
import java.util.List;

/** One leak of each kind. */
final class Leaks {
    /** A destroyed Activity, which does not grow. */
    static Activity lastScreen;
    /** Growth of the Java heap. */
    static final List<byte[]> pages = new ArrayList<>();
    /** Growth of the native heap: each is a database in memory. */
    static final List<SQLiteDatabase> databases = new ArrayList<>();

    private Leaks() {}
}
