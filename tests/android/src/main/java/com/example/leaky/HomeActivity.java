package com.example.leaky;

import android.app.Activity;

/** Stays in front between pages, so that Android does not freeze the app. */
public final class HomeActivity extends Activity {}
