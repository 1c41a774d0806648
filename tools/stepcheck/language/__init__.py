"""Layout trees and declarations become typed expressions and steps."""
