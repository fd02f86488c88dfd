// Package defaulttest holds a bridge on default settings to giving a right answer
// or a failure. Each file of tests is one kind of wrong answer.
package defaulttest
