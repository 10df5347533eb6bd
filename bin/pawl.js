#!/usr/bin/env node
import '../dist/apps/bundle/main.js';
