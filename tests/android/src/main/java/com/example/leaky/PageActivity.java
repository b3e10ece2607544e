package com.example.leaky;

import android.app.Activity;
import android.database.sqlite.SQLiteDatabase;
import android.os.Bundle;

/** Loads a page, and closes at once. With the extra "leak", it lets go of nothing. */
public final class PageActivity extends Activity {
    private static final int PAGE_BYTES = 256 * 1024;

    @Override
    protected void onCreate(Bundle state) {
        super.onCreate(state);
        byte[] page = new byte[PAGE_BYTES];
        SQLiteDatabase database = SQLiteDatabase.create(null);
        database.execSQL("CREATE TABLE page AS SELECT randomblob(" + PAGE_BYTES + ") AS content");
        if (getIntent().getBooleanExtra("leak", false)) {
            Leaks.lastScreen = this;
            Leaks.pages.add(page);
            Leaks.databases.add(database);
        } else {
            database.close();
        }
        finish();
    }
}
